# The module knows the order of the operands of OpenMP's operations, which changes between releases.
mlir_libraries = []
mlir_found = (llvm_found and llvm_version == 22 and not get_option('mlir').disabled()
              and cc.has_header('mlir-c/IR.h', dependencies: llvm_dep))
foreach name : mlir_found ? ['CAPIRegisterEverything', 'CAPITarget', 'CAPIGPU', 'CAPILLVM', 'CAPIIR', ''] : []
  mlir_libraries += cc.find_library('MLIR' + name, dirs: llvm_libdir, required: false)
  mlir_found = mlir_found and mlir_libraries[-1].found()
endforeach
get_option('mlir').require(mlir_found, error_message: 'MLIR 22 and its C API are missing')
summary('MLIR module', mlir_found ? llvm_version : false)

if mlir_found
  shared_module(
    'offkit-mlir',
    'attributes.c', 'device.c', 'gpu.c', 'host.c', 'ir.c', 'jit.c', 'load.c', 'lower.c', 'math.c',
    'memref.c', 'names.c', 'parse.c', 'regions.c', 'repair.c', 'retarget.c', 'symbols.c',
    'translate.c', 'values.c', '../llvm/session.c',
    custom_target(input: 'launch.ll', output: 'launch.c', command: [embed, '@OUTPUT@', 'launch_support', '@INPUT@']),
    name_prefix: '',
    dependencies: [internals_dep, mlir_libraries, llvm_dep, cc.find_library('stdc++')],
    link_args: ['-Wl,--exclude-libs,ALL', '-Wl,--gc-sections'],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
    install_rpath: llvm_libdir,
  )
endif
