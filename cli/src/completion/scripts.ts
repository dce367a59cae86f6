// Each script only passes the words to `paddock __complete`, so it never goes out of date.

const bash = `_paddock() {
  local typed=\${COMP_LINE:0:COMP_POINT} words line
  # COMP_WORDS is also split at = and :, which would make several words of one value.
  read -ra words <<<"$typed"
  [[ $typed == *[[:space:]] ]] && words+=("")
  COMPREPLY=()
  while IFS= read -r line; do
    [[ $line == :files ]] && return 0
    line=\${line%%$'\\t'*}
    COMPREPLY+=("\${line#--*=}")
  done < <(command paddock __complete -- "\${words[@]:1}" 2>/dev/null)
  compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _paddock paddock
`;

const zsh = `#compdef paddock
_paddock() {
  local -a lines
  lines=(\${(f)"$(command paddock __complete -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compset -P '--*='
  if [[ $lines[1] == :files ]]; then
    _files
  else
    lines=(\${lines#--[a-z-]##=})
    lines=(\${lines//$'\\t'/:})
    _describe paddock lines
  fi
}
if [[ $funcstack[1] == _paddock ]]; then _paddock "$@"; else compdef _paddock paddock; fi
`;

const fish = `function __paddock_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines (command paddock __complete -- $words[2..-1] "$typed" 2>/dev/null)
    if test "$lines[1]" = :files
        __fish_complete_path (string replace -r -- '^--[a-z-]+=' '' "$typed")
    else
        string join \\n -- $lines
    end
end
complete -c paddock -f -a '(__paddock_complete)'
`;

export const SCRIPTS = { bash, zsh, fish };
