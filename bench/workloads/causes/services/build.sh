#!/bin/sh
# Builds both services here, with the dotnet on the path. WEFT_INCLUDE is the project's include folder.
set -eu
"$WEFT_INCLUDE/../bench/workloads/dotnet/compile.sh" Library.cs library.dll -debug:portable
"$WEFT_INCLUDE/../bench/workloads/dotnet/compile.sh" Dispatch.cs dispatch.dll -debug:portable
