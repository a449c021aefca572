/* Shared libraries that are loaded only when they are needed. Nothing on Windows needs this. */
#pragma once

typedef void LibraryFunction(void);

/* Loads the library, which then stays. Returns NULL if it is not installed or lacks the function. */
LibraryFunction *os_library_function(const char *library, const char *function);

/* Gives the function the type that the library's header declares. */
#define LIBRARY_FUNCTION(library, function) ((__typeof__(&(function)))os_library_function(library, #function))
