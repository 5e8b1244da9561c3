#!/usr/bin/env bash
# Usage: make_upstream.sh FOLDER ENC8 [REPOSITORY COMMIT TREE]...
# Fills FOLDER with what stands in for GitHub, and for a machine that is not Debian:
#   repositories/  one for each source tree
#   gitconfig      sends git there
#   bin/apt-get    knows no mirror
#   enc8/          a repository of ENC8 that pins the commits of the others, whose hashes cannot be upstream's
set -euo pipefail
folder=$1 enc8=$2
shift 2

mkdir -p "$folder"/{bin,enc8/tests}
cp -r "$enc8"/{CMakeLists.txt,cmake,lib,schema} "$folder/enc8"
cp -r "$enc8/tests/packaging" "$folder/enc8/tests"
ln -s "$(type -P false)" "$folder/bin/apt-get"

export GIT_CONFIG_GLOBAL=$folder/gitconfig
git config --global "url.file://$folder/repositories/.insteadOf" https://github.com/
git config --global user.name test
git config --global user.email test@example.invalid
git config --global core.compression 0
git config --global core.bigFileThreshold 1  # one pack, in place of thousands of loose objects

while (($#)); do
  repository=$1 commit=$2 tree=$3
  shift 3
  export GIT_DIR=$folder/repositories/$repository.git
  git init --quiet --bare --initial-branch=main "$GIT_DIR"
  nothing=$(git mktree </dev/null)
  git -C "$tree" --work-tree=. add --all --force

  # The pinned commit has a child without files, so a build that takes the branch's tip fails. Its parent needs an
  # object that is missing, so a fetch that is not shallow fails too.
  lost=$(echo lost | git hash-object --stdin)
  parent=$(git commit-tree -m parent "$(printf '100644 blob %s\tlost\n' "$lost" | git mktree --missing)")
  pinned=$(git commit-tree -m pinned -p "$parent" "$(git write-tree)")
  git update-ref HEAD "$(git commit-tree -m child -p "$pinned" "$nothing")"
  sed -i "s/$commit/$pinned/" "$folder/enc8/cmake/dependencies.cmake"
done

unset GIT_DIR
cd "$folder/enc8"
git init --quiet --initial-branch=main
git add --all
git commit --quiet --message pinned
