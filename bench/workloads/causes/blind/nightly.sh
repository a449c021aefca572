#!/bin/sh
# Exports the access logs of two sites, summarises them and archives them.
set -eu
export LC_ALL=C

work=$(mktemp -d "${CASE_DIR:?}/nightly.XXXXXX")
trap 'rm -rf "$work"' EXIT

export_log() {
    awk -v seed="$2" 'BEGIN {
        srand(seed)
        for (i = 0; i < 22000; i++)
            printf "%d user%d GET /item/%d %d\n", 1700000000 + i, rand() * 900, rand() * 5000, rand() * 90000
    }' >"$work/$1.log"
}

summarise() {
    cut -d ' ' -f 4 "$work/$1.log" | sort -T "$work" | uniq -c | sort -T "$work" -rn >"$work/$1.top"
    sha256sum <"$work/$1.log" >"$work/$1.sum"
    gzip -c "$work/$1.log" >"$work/$1.log.gz"
}

process_site() {
    export_log "$1" "$2"
    summarise "$1"
}

archive() {
    tar -C "$work" -cf "$work/logs.tar" shop.log blog.log shop.top blog.top shop.sum blog.sum
    xz -T1 -6 "$work/logs.tar"
}

process_site shop 1 &
shop=$!
process_site blog 2 &
blog=$!
wait "$shop"
wait "$blog"
archive
echo "archived $(wc -c <"$work/logs.tar.xz") bytes"
