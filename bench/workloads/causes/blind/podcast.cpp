// Masters the episodes of a podcast on two workers.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

using Clip = std::vector<float>;
constexpr int kClips = 4600;
constexpr size_t kSamples = 48000;

void synthesize(Clip &clip, uint32_t seed) {
    float phase = 0, step = 0.004f + float(seed % 50) * 0.0002f;
    for (float &sample : clip) {
        seed = seed * 1664525u + 1013904223u;
        phase = phase + step > 1 ? phase + step - 2 : phase + step;
        sample = 2.4f * phase * (1 - std::fabs(phase)) + float(seed >> 24) / 4096;
    }
}

void remove_rumble(Clip &clip) {
    float last_in = 0, last_out = 0;
    for (float &sample : clip) {
        last_out = 0.995f * (last_out + sample - last_in);
        last_in = sample;
        sample = last_out;
    }
}

void compress_peaks(Clip &clip) {
    float envelope = 0;
    for (float &sample : clip) {
        envelope += 0.01f * (std::fabs(sample) - envelope);
        sample /= 1 + envelope;
    }
}

double measure_loudness(const Clip &clip) {
    double energy = 0, weighted = 0;
    for (float sample : clip) {
        weighted = 0.6 * weighted + 0.4 * sample;
        energy += weighted * weighted;
    }
    return std::sqrt(energy / double(clip.size()));
}

uint32_t encode_pcm(const Clip &clip, float gain, std::vector<int16_t> &pcm) {
    uint32_t digest = 2166136261u;
    for (size_t i = 0; i < clip.size(); i++) {
        pcm[i] = int16_t(std::clamp(clip[i] * gain, -1.0f, 1.0f) * 32767);
        digest = (digest ^ uint16_t(pcm[i])) * 16777619u;
    }
    return digest;
}

void master_clips(std::atomic<int> &next, std::atomic<uint32_t> &digest) {
    Clip clip(kSamples);
    std::vector<int16_t> pcm(kSamples);
    for (int index = next++; index < kClips; index = next++) {
        synthesize(clip, index);
        remove_rumble(clip);
        compress_peaks(clip);
        digest ^= encode_pcm(clip, float(0.2 / measure_loudness(clip)), pcm);
    }
}

int main() {
    std::atomic<int> next{0};
    std::atomic<uint32_t> digest{0};
    std::mutex mutex;
    std::condition_variable changed;
    bool finished = false;

    std::thread progress([&] {
        std::unique_lock<std::mutex> guard(mutex);
        while (!changed.wait_for(guard, std::chrono::milliseconds(400), [&] { return finished; }))
            std::printf("%d of %d\n", std::min(next.load(), kClips), kClips);
    });
    std::thread first([&] { master_clips(next, digest); });
    std::thread second([&] { master_clips(next, digest); });
    first.join();
    second.join();
    {
        std::lock_guard<std::mutex> guard(mutex);
        finished = true;
    }
    changed.notify_one();
    progress.join();
    std::printf("digest %08x\n", digest.load());
}
