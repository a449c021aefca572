#!/bin/sh
# Three seconds of delivery traffic. Some cases change the crowd or the way a partner answers.
case "$CASE" in
    healthy-busy) set -- --users 45 ;;
    slow-branch) set -- --slow /traffic=220 ;;
    retry-backoff) set -- --flaky /geocode=55 ;;
    single-worker) set -- --slow /assign=22 ;;
    full-channel) set -- --slow /archive=25 ;;
    slow-warm-up) set -- --slow /depots=50 ;;
    *) set -- ;;
esac
exec python3 drive.py "$@" \
    '4 GET /quotes/<id>' \
    '3 GET /addresses/<slug>?key=s3cr3t' \
    '4 POST /jobs {"parcel": <id>, "zone": "<slug>"}' \
    '4 POST /couriers/<id>/position {"x": <id>, "y": 52}' \
    '3 GET /parcels/<id>/scans' \
    '2 GET /zones/<slug>/route'
