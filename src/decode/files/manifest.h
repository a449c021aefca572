/* The manifest of an archive from `weft record`, as its writer and its reader both know it. See docs/record.md. */
#pragma once

#define MANIFEST_FILE "recording.json"
#define MANIFEST_VERSION_KEY "weft_recording"
enum { MANIFEST_VERSION = 2 };

/* How the name of a part ends that has a snapshot of a heap at its program's exit. */
#define EXIT_SNAPSHOT_ENDING "-exit.nettrace"
