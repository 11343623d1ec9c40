library_sources += files('files.c')
subdir('check')
subdir('size')
subdir('diff')
