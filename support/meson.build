# Text handling that knows nothing of GPUs. The library and the command each have a copy.
support_sources = files('buffer.c', 'json.c', 'text.c')
