library_sources += files('driver.c', 'label.c', 'merge.c', 'parse.c', 'rank.c')
