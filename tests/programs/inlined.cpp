// Inlined calls, templates, overloads and cold code. It needs no headers, so that it also builds as a Windows DLL.
#ifdef _WIN32
#define PUBLIC __declspec(dllexport) __attribute__((noinline))
extern "C" {
int _fltused;
}
#else
#define PUBLIC __attribute__((noinline))
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#endif
#ifndef DEPTH
#define DEPTH 16
#endif

namespace geo {
inline double mix(double x, int i) {
    return x * 0.999 + (i % 7) / (x + 1.5); // the hot line
}

inline double sum(int count) {
    double total = 1;
    for (int i = 0; i < count; i++)
        total = mix(total, i); // the call of mix
    return total;
}

template <typename T, int N> struct Ring {
    T items[N];
    int head = 0;
    void push(T item) { items[head++ % N] = item; }
    template <typename F> T fold(F combine) const {
        T result = items[0];
        for (int i = 1; i < N; i++) result = combine(result, items[i]);
        return result;
    }
};

PUBLIC double scale(int count) {
    return sum(count) * 2; // the call of sum
}

PUBLIC double scale(double limit) {
    double total = 1;
    for (int i = 0; i < limit; i++) total = total / 1.01 + i;
    return total;
}

template <typename T, int N> static T churn(int seed) {
    Ring<T, N> ring;
    for (int i = 0; i < N + seed % 5; i++) ring.push(T(mix(seed, i)));
    if (__builtin_expect(seed < 0, 0)) return T(sum(-seed));
    return ring.fold([seed](T a, T b) { return a > b ? T(a - b) : T(b * seed + sum(seed & 3)); });
}

template <int N> PUBLIC double churn_all(int seed) {
    double total = churn<int, N>(seed) + churn<float, N + 1>(seed) + churn<double, N + 2>(seed);
    if constexpr (N > 2) total += churn_all<N - 1>(seed + 1);
    return total;
}

PUBLIC double everything(int seed) { return churn_all<DEPTH>(seed); }
}

#ifndef _WIN32
int main(int count, char **words) {
    double total = geo::everything(count);
    std::map<std::string, int> seen;
    for (int round = count > 1 ? atoi(words[1]) : 1; round > 0; round--) {
        total += geo::scale(300000 + round) + geo::scale(100000.0 + round);
        seen[std::to_string(round)]++;
    }
    printf("%f %zu\n", total, seen.size());
}
#endif
