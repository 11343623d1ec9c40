foreach source : run_command(list_sources, check: true).stdout().split()
  name = source.split('.')[0]
  test(name, executable(name, source, dependencies: [offkit_dep, cmocka], include_directories: library_include))
endforeach
