foreach source : run_command(list_files, '*.c', check: true).stdout().split()
  executable(
    source.split('.')[0], source,
    dependencies: internals_dep,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
