// Imports questionnaire rows and summarises the answers by region.
#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace survey {

struct Summary {
    long answers = 0, skipped = 0, total = 0;
};

std::string next_row(std::mt19937 &rng) {
    static const char *regions[] = {"North", "South", "East", "West", "Islands"};
    std::string row = regions[rng() % 5];
    for (int question = 0; question < 12; question++) {
        row += ',';
        row += rng() % 100 < 22 ? "n/a" : std::to_string(rng() % 11);
    }
    return row;
}

void split_row(const std::string &row, std::vector<std::string> &fields) {
    fields.clear();
    for (size_t start = 0; start <= row.size();) {
        size_t end = std::min(row.find(',', start), row.size());
        fields.emplace_back(row, start, end - start);
        start = end + 1;
    }
}

std::optional<int> read_rating(const std::string &field) {
    try {
        return std::stoi(field);
    } catch (const std::invalid_argument &) {
        return std::nullopt;
    }
}

void tally(const std::vector<std::string> &fields, Summary &summary) {
    for (size_t i = 1; i < fields.size(); i++) {
        if (auto rating = read_rating(fields[i])) {
            summary.answers++;
            summary.total += *rating;
        } else {
            summary.skipped++;
        }
    }
}

void print_report(const std::map<std::string, Summary> &regions) {
    for (const auto &[name, s] : regions)
        std::printf("%-8s mean %.3f, %ld skipped\n", name.c_str(), double(s.total) / s.answers, s.skipped);
}

} // namespace survey

int main() {
    std::mt19937 rng(2024);
    std::map<std::string, survey::Summary> regions;
    std::vector<std::string> fields;
    for (int i = 0; i < 260000; i++) {
        survey::split_row(survey::next_row(rng), fields);
        survey::tally(fields, regions[fields[0]]);
    }
    survey::print_report(regions);
}
