#include "symbols/function_list.h"

#include "base/sort.h"

static size_t underscores_of(Bytes name) {
    size_t count = 0;
    while (count < name.size && name.at[count] == '_') count++;
    return count;
}

static bool name_is_better(const ListedFunction *a, const ListedFunction *b) {
    if ((a->size > 0) != (b->size > 0)) return a->size > 0;
    if (a->binding != b->binding) return a->binding > b->binding;
    size_t a_marks = underscores_of(a->name), b_marks = underscores_of(b->name);
    return a_marks != b_marks ? a_marks < b_marks : a->name.size > b->name.size;
}

void function_list_finish(Arena *scratch, FunctionList *list) {
    sort_records(scratch, list->at, list->count, sizeof *list->at);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || list->at[kept - 1].key != list->at[i].key)
            list->at[kept++] = list->at[i];
        else if (name_is_better(&list->at[i], &list->at[kept - 1]))
            list->at[kept - 1] = list->at[i];
    list->count = kept;
}

const ListedFunction *function_list_find(const FunctionList *list, uint64_t address) {
    enum { MOST_UNSIZED_BYTES = 1 << 16 };
    int64_t key = function_key(address);
    size_t after = 0;
    for (size_t high = list->count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (list->at[middle].key <= key)
            after = middle + 1;
        else
            high = middle;
    }
    const ListedFunction *found = after ? &list->at[after - 1] : NULL;
    return found && (uint64_t)(key - found->key) < (found->size ? found->size : MOST_UNSIZED_BYTES) ? found : NULL;
}
