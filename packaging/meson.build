# What is installed beside the command and the libraries. No path in it is absolute.
subdir('help')

libdir = get_option('prefix') / get_option('libdir')
values = {
  'VERSION': meson.project_version(),
  'POINTER_SIZE': cc.sizeof('void *'),
  'SYSTEM_LIBRARIES': ' '.join(system_libraries),
}
foreach folder : ['bindir', 'includedir']
  values += {folder.to_upper(): run_command(
    'realpath', '-ms', '--relative-to', libdir, get_option('prefix') / get_option(folder),
    check: true,
  ).stdout().strip()}
endforeach

foreach template, folder : {
  'offkit.pc.in': 'pkgconfig',
  'cmake/offkit-config.cmake.in': 'cmake/offkit',
  'cmake/offkit-config-version.cmake.in': 'cmake/offkit',
}
  configure_file(
    input: template,
    output: '@BASENAME@',
    configuration: values,
    install_dir: libdir / folder,
    install_tag: 'devel',
  )
endforeach
install_data('cmake/offkit-wrap.cmake', install_dir: libdir / 'cmake/offkit', install_tag: 'devel')
