library_sources = []
library_dependencies = [dependency('threads')]
library_include = [public_include, root_include, include_directories('.')]

# Each folder depends only on those before it.
subdir('base')
subdir('elf')
subdir('target')
subdir('image')

offkit_static = static_library(
  'offkit', library_sources,
  include_directories: library_include,
  dependencies: library_dependencies,
  link_whole: support,
  gnu_symbol_visibility: 'hidden',
)
offkit_shared = shared_library(
  'offkit',
  link_whole: offkit_static,
  dependencies: library_dependencies,
  version: meson.project_version(),
  install: true,
)
offkit_dep = declare_dependency(link_with: offkit_static, include_directories: public_include)
