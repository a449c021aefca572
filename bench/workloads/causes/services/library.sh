#!/bin/sh
# Three seconds of readers browsing and borrowing. Some cases change the crowd or the database's pace.
case "$CASE" in
    healthy-busy) set -- --users 45 ;;
    small-pool) set -- --slow /ledger=25 ;;
    *) set -- ;;
esac
exec python3 drive.py "$@" \
    '5 GET /api/books/<id>' \
    '3 GET /api/books/by-title/<slug>' \
    '2 GET /api/books/<id>/cover?size=full' \
    '3 GET /api/search?q=<word>&token=s3cr3t' \
    '3 GET /api/members/<id>/loans?token=s3cr3t' \
    '4 POST /api/members/<id>/loans {"bookId": <id>}'
