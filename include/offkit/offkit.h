/* The whole of liboffkit. Each header is the reference for its part; base.h has the conventions. */
#ifndef OFFKIT_OFFKIT_H
#define OFFKIT_OFFKIT_H

#include <offkit/base.h>
#include <offkit/check.h>
#include <offkit/compile.h>
#include <offkit/diff.h>
#include <offkit/entries.h>
#include <offkit/file.h>
#include <offkit/link.h>
#include <offkit/module.h>
#include <offkit/pack.h>
#include <offkit/prune.h>
#include <offkit/size.h>
#include <offkit/symbols.h>
#include <offkit/target.h>
#include <offkit/wrap.h>

#endif
