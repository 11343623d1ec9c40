# Text handling that knows nothing of GPUs. The library and the command each link a copy.
support = static_library(
  'support', 'buffer.c', 'json.c', 'text.c',
  include_directories: root_include,
  gnu_symbol_visibility: 'hidden',
)
