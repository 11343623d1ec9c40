# make [LLVM_CONFIG=llvm-config-N], with offkit.pc on pkg-config's path.
LLVM_CONFIG ?= llvm-config
LLVM := $(firstword $(subst ., ,$(shell $(LLVM_CONFIG) --version)))
LLVM_LIBDIR := $(shell $(LLVM_CONFIG) --libdir)
OFFKIT := $(shell pkg-config --variable=offkit offkit)
CPPFLAGS += -I. -DOFFKIT_LLVM=$(LLVM) $(shell pkg-config --cflags offkit)
COMPILE = $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)

all: saxpy jit jit-static

# An image for the CPU device, and a program that carries it.
image.so: ../openmp/saxpy.c
	$(COMPILE) -shared -fPIC -Wl,-Bsymbolic $< -o $@

k.o k.h &: image.so
	$(OFFKIT) wrap $< --llvm $(LLVM) -o k.o --header k.h

saxpy: ../openmp/main.c k.o k.h
	$(COMPILE) $< k.o -L$(LLVM_LIBDIR) -Wl,-rpath,$(LLVM_LIBDIR) -lomptarget -o $@

# A program that uses the library, linked each way.
jit: ../jit/jit.c
	$(COMPILE) $< $(shell pkg-config --libs offkit) -o $@

jit-static: ../jit/jit.c
	$(COMPILE) $< $(subst -loffkit,-l:liboffkit.a,$(shell pkg-config --static --libs offkit)) -o $@

.PHONY: all
