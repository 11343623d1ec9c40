tool_sources = files(
  'extract.c', 'flags.c', 'inputs.c', 'inspect.c', 'list_entries.c', 'list_images.c',
  'list_symbols.c', 'main.c', 'pack.c', 'process.c', 'table.c', 'unpack.c', 'words.c',
)
foreach name : ['wrap.c', 'check.c', 'size.c', 'diff.c', 'prune.c', 'link.c', 'compile.c']
  if import('fs').exists(name)
    tool_sources += files(name)
  endif
endforeach

offkit = executable(
  'offkit', tool_sources, support_sources,
  include_directories: root_include,
  dependencies: offkit_dep,
  install: true,
)
