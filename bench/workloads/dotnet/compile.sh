#!/bin/sh
# Compiles one C# file to a program, with the SDK's compiler alone, so that no network is needed.
#
#   compile.sh SOURCE.cs PROGRAM.dll [COMPILER OPTION...]
set -eu
source=$1 program=$2
shift 2
sdk=$(dotnet --list-sdks | tail -n 1 | sed 's/^\([^ ]*\) \[\(.*\)\]$/\2\/\1/')
refs=$(printf '%s\n' "$sdk"/../../packs/Microsoft.NETCore.App.Ref/*/ref/* | tail -n 1)
printf -- '-r:"%s"\n' "$refs"/*.dll > "$program.rsp"
DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -optimize+ -deterministic \
    -out:"$program" @"$program.rsp" "$@" "$source"
echo '{"runtimeOptions":{"rollForward":"Major","framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}}}' \
    > "${program%.dll}.runtimeconfig.json"
