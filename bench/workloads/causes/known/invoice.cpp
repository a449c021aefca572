#include <cstdint>
#include <cstdio>
#include <vector>
namespace billing {
struct Line {
    uint64_t id;
    uint32_t cents;
};
static inline uint64_t region_code(uint64_t id) {
    for (int i = 0; i < 120; i++) id = (id ^ (id >> 29)) * 0x9E3779B97F4A7C15ull + i;
    return id % 97;
}
static inline uint64_t rounded(uint32_t cents) { return (cents + 50) / 100; }
static inline uint64_t line_total(const Line &l) { return rounded(l.cents) + region_code(l.id); }
} // namespace billing
int main() {
    std::vector<billing::Line> lines(100000);
    for (size_t i = 0; i < lines.size(); i++) lines[i] = {i * 7919, uint32_t(i * 31)};
    uint64_t sum = 0;
    for (int month = 0; month < 70; month++)
        for (auto &l : lines) {
            sum += billing::line_total(l);
            l.id += sum & 3;
        }
    printf("%lu\n", sum);
}
