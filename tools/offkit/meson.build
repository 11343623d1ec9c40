tool_sources = files(
  'extract.c', 'flags.c', 'inputs.c', 'inspect.c', 'list_entries.c', 'list_images.c',
  'list_symbols.c', 'main.c', 'pack.c', 'process.c', 'table.c', 'unpack.c', 'words.c',
)
tool_sources += files(run_command(
  'bash', '-c', 'shopt -s nullglob && cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && echo {wrap,check,size,diff,prune,link,compile}*.c',
  check: true,
).stdout().split())

offkit = executable(
  'offkit', tool_sources, support_sources,
  include_directories: root_include,
  dependencies: offkit_dep,
  install: true,
)
