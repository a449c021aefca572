#!/bin/sh
# Builds every case into bin/.
set -e
mkdir -p bin

gcc -O0 -g -o bin/stockroom stockroom.c
gcc -O2 -g -o bin/radar radar.c -lm
gcc -O2 -g -pthread -o bin/tollgate tollgate.c
g++ -std=c++17 -O2 -g -o bin/survey survey.cpp
g++ -std=c++17 -O2 -g -fno-omit-frame-pointer -pthread -o bin/arcade arcade.cpp
g++ -std=c++17 -O2 -g -pthread -o bin/podcast podcast.cpp
rustc --edition 2021 -C opt-level=2 -g -o bin/terrain terrain.rs
rustc --edition 2021 -O -g -o bin/mailroom mailroom.rs
javac -g -d bin Payroll.java Parcels.java
