/* From the JVM's names to those that Java's programmers write. */
#pragma once

#include "base/lines.h"
#include "base/text.h"

/* `[Ljava/lang/String;` is `java.lang.String[]`. */
void java_class_add(Text *text, Bytes name);

/* `(IJLjava/util/List;)V` is `(int, long, List)`. */
void java_parameters_add(Text *text, Bytes descriptor);

/* `shop.Cart$Line` is most likely in `shop/Cart.java`. A recording does not say. */
void java_file_add(Text *text, Bytes class_name);

/* async-profiler gives a native function one of two descriptors that no method can have. */
static inline bool descriptor_is_native(Bytes descriptor) {
    return bytes_are(descriptor, "()L;") || bytes_are(descriptor, "(Lk;)L;");
}
