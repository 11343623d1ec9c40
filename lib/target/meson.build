library_sources += files('driver.c', 'label.c', 'merge.c', 'openmp.c', 'parse.c', 'rank.c')
