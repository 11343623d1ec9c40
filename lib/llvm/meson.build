if llvm_found
  shared_module(
    'offkit-llvm', 'host.c', 'link.c', 'module.c', 'session.c', 'symbols.c',
    name_prefix: '',
    dependencies: [internals_dep, llvm_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
    install_rpath: llvm_libdir,
  )
endif
