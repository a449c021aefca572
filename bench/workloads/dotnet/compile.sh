#!/bin/sh
# Compiles one C# file to a program, with the SDK's compiler alone, so that no network is needed.
#
#   compile.sh SOURCE.cs PROGRAM.dll [COMPILER OPTION...]
set -eu
source=$1 program=$2
shift 2
sdk=$(dotnet --list-sdks | tail -n 1 | sed 's/^\([^ ]*\) \[\(.*\)\]$/\2\/\1/')
framework=Microsoft.NETCore.App
if grep -q '^using Microsoft.AspNetCore' "$source"; then framework=Microsoft.AspNetCore.App; fi
for pack in $(printf '%s\n' Microsoft.NETCore.App "$framework" | uniq); do
    refs=$(printf '%s\n' "$sdk/../../packs/$pack".Ref/*/ref/* | tail -n 1)
    printf -- '-r:"%s"\n' "$refs"/*.dll
done > "$program.rsp"
DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -optimize+ -deterministic \
    -out:"$program" @"$program.rsp" "$@" "$source"
echo '{"runtimeOptions":{"rollForward":"Major","framework":{"name":"'"$framework"'","version":"10.0.0"}}}' \
    > "${program%.dll}.runtimeconfig.json"
