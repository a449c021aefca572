/* Plots radar echoes on a grid, sweep by sweep, and counts the contacts. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SIDE = 2048, ECHOES = 12000, SWEEPS = 125 };

struct echo {
    float range, bearing, power;
    uint32_t cell;
};

static const size_t grid_bytes = (size_t)SIDE * SIDE * sizeof(float);
static struct echo echoes[ECHOES];
static uint64_t seed = 7;

static float uniform(void) {
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (float)(seed >> 40) / 16777216.0f;
}

static void receive_sweep(void) {
    for (int i = 0; i < ECHOES; i++) {
        float power = 0;
        for (int pulse = 0; pulse < 48; pulse++) power += uniform();
        echoes[i].power = power / 48;
        echoes[i].range = sqrtf(uniform()) * (SIDE / 2 - 2);
        echoes[i].bearing = uniform() * 6.2831853f;
    }
}

static void project_echoes(void) {
    for (int i = 0; i < ECHOES; i++) {
        int x = SIDE / 2 + (int)(echoes[i].range * cosf(echoes[i].bearing));
        int y = SIDE / 2 + (int)(echoes[i].range * sinf(echoes[i].bearing));
        echoes[i].cell = y * SIDE + x;
    }
}

static int count_contacts(const float *grid) {
    int contacts = 0;
    for (int i = 0; i < ECHOES; i++) contacts += grid[echoes[i].cell] > 0.6f;
    return contacts;
}

static int plot_sweep(void) {
    float *grid = mmap(NULL, grid_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grid == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    for (int i = 0; i < ECHOES; i++) grid[echoes[i].cell] = echoes[i].power;
    int contacts = count_contacts(grid);
    munmap(grid, grid_bytes);
    return contacts;
}

int main(void) {
    long contacts = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        receive_sweep();
        project_echoes();
        contacts += plot_sweep();
    }
    printf("%d sweeps, %ld contacts\n", SWEEPS, contacts);
    return 0;
}
