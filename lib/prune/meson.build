library_sources += files(
  'choose.c', 'claims.c', 'code.c', 'cut.c', 'edits.c', 'fates.c', 'follow.c', 'members.c',
  'prune.c', 'references.c', 'shrink.c', 'sites.c', 'tree.c',
)
