foreach source : run_command(list_files, '*.c', check: true).stdout().split()
  name = source.split('.')[0]
  program = executable(
    name, source,
    dependencies: [internals_dep, cmocka],
  )
  test(name, program, suite: 'unit', timeout: 300)
endforeach
