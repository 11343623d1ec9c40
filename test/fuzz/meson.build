foreach source : run_command(list_sources, check: true).stdout().split()
  executable(
    source.split('.')[0], source,
    dependencies: offkit_dep,
    include_directories: library_include,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
