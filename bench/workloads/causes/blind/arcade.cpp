// Verifies game replays and keeps a leaderboard of the players.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

constexpr size_t kPlayers = 300000;

class Leaderboard {
  public:
    Leaderboard() : scores_(kPlayers) {
        for (size_t i = 0; i < kPlayers; i++) scores_[i] = uint32_t((i * i * 2654435761u) >> 9) % 1000000;
    }

    void add_score(size_t player, uint32_t points) {
        std::lock_guard<std::mutex> guard(mutex_);
        scores_[player] += points;
    }

    uint32_t publish_ranking() {
        std::unique_lock<std::mutex> guard(mutex_);
        ranking_ = scores_;
        std::sort(ranking_.begin(), ranking_.end(), std::greater<>());
        return ranking_[kPlayers / 100];
    }

  private:
    std::mutex mutex_;
    std::vector<uint32_t> scores_, ranking_;
};

class AppealDesk {
  public:
    AppealDesk() {
        for (int i = 0; i < 3; i++) clerks_.emplace_back([this] { serve(); });
    }

    ~AppealDesk() {
        {
            std::lock_guard<std::mutex> guard(mutex_);
            closed_ = true;
        }
        changed_.notify_all();
        for (auto &clerk : clerks_) clerk.join();
    }

    void submit(size_t player) {
        std::lock_guard<std::mutex> guard(mutex_);
        pending_.push_back(player);
        changed_.notify_one();
    }

  private:
    void serve() {
        std::unique_lock<std::mutex> guard(mutex_);
        for (;;) {
            changed_.wait(guard, [this] { return closed_ || !pending_.empty(); });
            if (pending_.empty()) return;
            std::printf("appeal noted for player %zu\n", pending_.back());
            pending_.pop_back();
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<size_t> pending_;
    std::vector<std::thread> clerks_;
    bool closed_ = false;
};

uint32_t verify_replay(uint64_t state) {
    uint32_t points = 0;
    for (int tick = 0; tick < 6000; tick++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        points += state % 16 == 0;
    }
    return points;
}

void run_matches(Leaderboard &board, AppealDesk &desk) {
    for (uint64_t match = 1; match <= 36000; match++) {
        size_t player = match * 7919 % kPlayers;
        board.add_score(player, verify_replay(match * 0x9E3779B97F4A7C15ull));
        if (match % 15000 == 0) desk.submit(player);
    }
}

int main() {
    Leaderboard board;
    AppealDesk desk;
    std::atomic<bool> open{true};
    uint32_t cutoff = 0;
    std::thread website([&] {
        while (open) {
            cutoff = board.publish_ranking();
            std::this_thread::sleep_for(std::chrono::milliseconds(8));
        }
    });
    run_matches(board, desk);
    open = false;
    website.join();
    std::printf("top percent starts at %u points\n", cutoff);
}
