install_llvm flang-N libmlir-N-dev mlir-N-tools
