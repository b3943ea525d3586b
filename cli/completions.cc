#include "cli/completions.h"

#include "absl/strings/str_replace.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

std::vector<std::string> Spellings(const Option& flag) { return SplitAt(flag.names, ','); }

// With spaces between them. Empty unless the value is one of a list of words.
std::string ChoicesOf(const Option& flag) {
  return flag.value.find('|') == std::string::npos ? "" : Join(SplitAt(flag.value, '|'), " ");
}

// Goes by what --help calls the value.
bool TakesPath(const Option& flag) {
  for (const char* word : {"FILE", "FOLDER", "GRAPH", "MODEL", "OUT.", "SAMPLES"}) {
    if (flag.value.find(word) != std::string::npos) return true;
  }
  return false;
}

std::string FlagWords(const CommandOutline& command) {
  std::vector<std::string> words;
  for (const Option& flag : command.Flags()) words.push_back(Join(Spellings(flag), " "));
  return Join(words, " ");
}

// What may follow the program's name.
std::string FirstWords(const Outline& outline) {
  std::string words;
  for (const CommandOutline& command : outline.commands) words += command.help.name + ' ';
  return words + FlagWords(outline.program);
}

// zsh and fish both read it as one word.
std::string SingleQuoted(const std::string& text) {
  return Cat('\'', absl::StrReplaceAll(text, {{"'", R"('\'')"}, {"\\", R"('\\')"}}), '\'');
}

std::string BashCase(const std::string& pattern, const CommandOutline& command,
                     const std::string& otherwise) {
  std::string text = Cat("    ", pattern, ")\n      case $previous in\n");
  for (const Option& flag : command.Flags()) {
    if (flag.is_switch()) continue;
    text += Cat("        ", Join(Spellings(flag), " | "), ") ",
                TakesPath(flag) ? "return" : Cat("words='", ChoicesOf(flag), '\''), " ;;\n");
  }
  return Cat(text, "        *) ", otherwise, " ;;\n      esac\n      ;;\n");
}

// Keeps to bash 3.2, which macOS has, and needs nothing from the package bash-completion.
std::string BashScript(const Outline& outline) {
  std::string cases;
  for (const CommandOutline& command : outline.commands) {
    cases += BashCase(command.help.name, command,
                      Cat("[[ $word == -* ]] || return; words='", FlagWords(command), '\''));
  }
  cases += BashCase("*", outline.program,
                    Cat("((COMP_CWORD > 1)) || words='", FirstWords(outline), '\''));
  return Cat(R"sh(# Completes flatlite in bash. Returning early leaves it to bash to offer files.
_flatlite() {
  local word=$2 previous=${COMP_LINE:0:COMP_POINT} subcommand='' words='' choice
  previous=${previous%"$word"}
  previous=${previous%"${previous##*[! =]}"}
  previous=${previous##* }
  ((COMP_CWORD == 1)) || subcommand=${COMP_WORDS[1]}
  COMPREPLY=()
  case $subcommand in
)sh",
             cases, R"sh(  esac
  for choice in $words; do
    [[ $choice != "$word"* ]] || COMPREPLY+=("$choice")
  done
  compopt +o default 2>/dev/null
}
complete -o default -F _flatlite flatlite
)sh");
}

std::string ZshEscaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string ZshArguments(const CommandOutline& command) {
  std::string text = "      _arguments -S :";
  for (const Option& flag : command.Flags()) {
    const std::string choices = ChoicesOf(flag);
    const std::string action = TakesPath(flag)   ? "_files"
                               : choices.empty() ? " "
                                                 : Cat('(', choices, ')');
    for (const std::string& name : Spellings(flag)) {
      std::string spec = flag.repeats() ? '*' + name : name;
      if (!flag.is_switch() && name.starts_with("--")) spec += '=';
      spec += Cat('[', ZshEscaped(flag.help), ']');
      if (!flag.is_switch()) spec += Cat(':', ZshEscaped(flag.value), ':', action);
      text += " \\\n        " + SingleQuoted(spec);
    }
  }
  return text;
}

std::string ZshScript(const Outline& outline) {
  std::string subcommands;
  std::string cases;
  for (const CommandOutline& command : outline.commands) {
    subcommands += Cat("    ", SingleQuoted(command.help.name + ':' + command.help.summary), '\n');
    cases += Cat("    ", command.help.name, ")\n      shift words\n      ((CURRENT--))\n",
                 ZshArguments(command), " \\\n        '*:file:_files'\n      ;;\n");
  }
  return Cat("#compdef flatlite\n_flatlite() {\n  local -a subcommands=(\n", subcommands,
             R"sh(  )
  if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    _describe subcommand subcommands
    return
  fi
  case $words[2] in
)sh",
             cases, "    *)\n", ZshArguments(outline.program), R"sh(
      ;;
  esac
}
# This file is either found in $fpath, or sourced.
if [[ $funcstack[1] == _flatlite ]]; then _flatlite "$@"; else compdef _flatlite flatlite; fi
)sh");
}

std::string FishLines(const CommandOutline& command, const std::string& condition) {
  std::string text;
  for (const Option& flag : command.Flags()) {
    text += "complete -c flatlite -n " + SingleQuoted(condition);
    for (const std::string& name : Spellings(flag)) {
      text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    if (!flag.is_switch()) text += TakesPath(flag) ? " -r" : Cat(" -x -a '", ChoicesOf(flag), '\'');
    text += Cat(" -d ", SingleQuoted(flag.help), '\n');
  }
  return text;
}

std::string FishScript(const Outline& outline) {
  std::string text = R"sh(# Completes flatlite in fish.
function __flatlite_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
)sh";
  text += FishLines(outline.program, "__fish_use_subcommand");
  for (const CommandOutline& command : outline.commands) {
    text += Cat("complete -c flatlite -n __flatlite_in -f -a ", command.help.name, " -d ",
                SingleQuoted(command.help.summary), '\n',
                FishLines(command, "__flatlite_in " + command.help.name));
  }
  return text;
}

std::string PowerShellChoices(const CommandOutline& command, const std::string& subcommand) {
  std::string text;
  for (const Option& flag : command.Flags()) {
    const std::string choices = ChoicesOf(flag);
    if (choices.empty()) continue;
    for (const std::string& name : Spellings(flag)) {
      text +=
          Cat("    '", subcommand.empty() ? name : subcommand, ' ', name, "' = '", choices, "'\n");
    }
  }
  return text;
}

std::string PowerShellScript(const Outline& outline) {
  std::string flags;
  std::string choices = PowerShellChoices(outline.program, "");
  for (const CommandOutline& command : outline.commands) {
    flags += Cat("    '", command.help.name, "' = '", FlagWords(command), "'\n");
    choices += PowerShellChoices(command, command.help.name);
  }
  return Cat(R"sh(# Completes flatlite in PowerShell, which offers files where this offers nothing.
Register-ArgumentCompleter -Native -CommandName flatlite, flatlite.exe -ScriptBlock {
  param($word, $line, $cursor)
  $flags = @{
)sh",
             flags, "  }\n  # By the first argument and the previous one.\n  $choices = @{\n",
             choices, R"sh(  }
  $before = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |
    ForEach-Object { $_.Extent.Text })
  $words = if ($before.Count -eq 1) { ')sh",
             FirstWords(outline), R"sh(' }
    elseif ($word.StartsWith('-')) { $flags[$before[1]] }
    else { $choices["$($before[1]) $($before[-1])"] }
  -split "$words" | Where-Object { $_.StartsWith($word) }
}
)sh");
}

}  // namespace

std::string CompletionScript(const Outline& outline, std::string_view shell) {
  constexpr std::string (*kWriters[])(const Outline&) = {BashScript, ZshScript, FishScript,
                                                         PowerShellScript};
  return kWriters[ParseChoice(shell, kShells)](outline);
}

}  // namespace flatlite::cli
