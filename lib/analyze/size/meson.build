library_sources += files('duplicates.c', 'html.c', 'kernels.c', 'rows.c', 'size.c')
library_sources += custom_target(
  input: 'treemap.html',
  output: 'treemap.c',
  command: [embed, '@OUTPUT@', 'treemap_page', '@INPUT@'],
)
