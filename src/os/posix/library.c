#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

LibraryFunction *os_library_function(const char *library, const char *function) {
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL), *address = loaded ? dlsym(loaded, function) : NULL;
    LibraryFunction *found;
    memcpy(&found, &address, sizeof found);
    return found;
}
