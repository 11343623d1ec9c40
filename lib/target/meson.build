library_sources += files('driver.c', 'label.c', 'parse.c', 'rank.c')
