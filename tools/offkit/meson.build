tool_sources = files(
  'check.c', 'check_json.c', 'check_print.c', 'compile.c', 'demangle_cache.c', 'diff.c', 'diff_json.c',
  'diff_text.c', 'extract.c', 'flags.c', 'gpus.c', 'inputs.c', 'inspect.c', 'link.c', 'link_host_words.c',
  'link_request.c', 'link_wrapper.c', 'link_wrapper_words.c', 'list_entries.c', 'list_images.c',
  'list_symbols.c', 'main.c', 'pack.c', 'process.c', 'prune.c', 'size.c', 'size_json.c',
  'size_text.c', 'table.c', 'unpack.c', 'words.c', 'wrap.c',
)

# Under the name clang-linker-wrapper, the command stands in for that.
bindir = get_option('prefix') / get_option('bindir')
wrapper_dir = get_option('prefix') / get_option('libexecdir') / 'offkit'
relative = ['realpath', '-ms', '--relative-to']
wrapper_from_bindir = run_command(relative, bindir, wrapper_dir, check: true).stdout().strip()
install_symlink(
  'clang-linker-wrapper',
  install_dir: wrapper_dir,
  pointing_to: run_command(relative, wrapper_dir, bindir / 'offkit', check: true).stdout().strip(),
)
run_command('mkdir', '-p', meson.current_build_dir() / 'wrapper', check: true)
run_command('ln', '-sf', '../offkit', meson.current_build_dir() / 'wrapper/clang-linker-wrapper', check: true)

offkit = executable(
  'offkit', tool_sources, support_sources,
  c_args: '-DWRAPPER_FROM_BINDIR="@0@"'.format(wrapper_from_bindir),
  include_directories: root_include,
  dependencies: [offkit_dep, xxhash, dependency('threads')],
  install: true,
)
