/// Completion scripts. They ask `syncd _generate` for the names in the configuration that the line is about.
enum ShellCompletions {
    static var bash: String {
        func offer(_ completion: Completion) -> String {
            switch completion {
            case .nothing: ":"
            case .file: #"compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -f -- "$word")"#
            case .entity: #"words=$("$1" _generate entities "${config[@]}" 2>/dev/null)"#
            case .feed: #"words=$("$1" _generate feeds "${config[@]}" 2>/dev/null)"#
            case .choices(let choices): "words='\(choices.joined(separator: " "))'"
            }
        }
        let cases = Command.all.flatMap { command in
            let values = command.allOptions.filter { $0.value != nil }.map { option in
                option.spellings.map { "\(command.name),\($0),*" }.joined(separator: " | ")
                    + ") \(offer(option.completion)) ;;"
            }
            let flags = command.allOptions.map { "--\($0.name)" }
            let operand = command.operands.first.map {
                "\(command.name),*) \($0.count == .one ? "((operands)) && return; " : "")\(offer($0.completion)) ;;"
            }
            return values + ["\(command.name),*,-) \(offer(.choices(flags))) ;;"] + (operand.map { [$0] } ?? [])
        }
        let valued = Set(Command.all.flatMap(\.allOptions).filter { $0.value != nil }.flatMap(\.spellings))
        return """
            # bash completion for syncd
            _syncd() {
                local word=${COMP_WORDS[COMP_CWORD]} words= operands=0 config=() n
                COMPREPLY=()
                for ((n = 2; n < COMP_CWORD; n++)); do
                    case ${COMP_WORDS[n]} in
                    -c | --config) config=(--config "${COMP_WORDS[++n]/#\\~/$HOME}") ;;
                    \(valued.subtracting(Option.config.spellings).sorted().joined(separator: " | "))) ((++n)) ;;
                    -*) ;;
                    *) ((++operands)) ;;
                    esac
                done
                if ((COMP_CWORD == 1)); then
                    words='\(Command.all.map(\.name).joined(separator: " ")) --help --version'
                else
                    case ${COMP_WORDS[1]},${COMP_WORDS[COMP_CWORD - 1]},${word:0:1} in
                    \(cases.joined(separator: "\n        "))
                    esac
                fi
                for n in $words; do
                    if [[ $n == "$word"* ]]; then COMPREPLY+=("$n"); fi
                done
            }
            complete -F _syncd syncd

            """
    }

    static var zsh: String {
        func action(_ completion: Completion) -> String {
            switch completion {
            case .nothing: " "
            case .file: "_files"
            case .entity: "{_syncd_names entities}"
            case .feed: "{_syncd_names feeds}"
            case .choices(let choices): "(\(choices.joined(separator: " ")))"
            }
        }
        let cases = Command.all.map { command in
            let options = command.allOptions.flatMap { option in
                let help = option.help.map { "[]:".contains($0) ? "\\\($0)" : "\($0)" }.joined()
                let value = option.value.map { ":\($0.filter { $0 != ":" }):\(action(option.completion))" } ?? ""
                return option.spellings.map { "\(option.repeats ? "*" : "")\($0)[\(help)]\(value)" }
            }
            let operands = command.operands.map { "\($0.count == .one ? "" : "*"):\($0.name):\(action($0.completion))" }
            let specifications = (options + operands).map { " \\\n        \(quoted($0))" }.joined()
            return "\(command.name))\n    _arguments\(specifications)\n    ;;"
        }
        return """
            #compdef syncd

            _syncd_names() {
                local config=${opt_args[--config]:-${opt_args[-c]}}
                compadd -- ${(f)"$(syncd _generate $1 ${config:+--config=${(Q)config}} 2>/dev/null)"}
            }

            local context state state_descr line
            local -A opt_args
            local -a subcommands=(
                \(Command.all.map { quoted("\($0.name):\($0.summary)") }.joined(separator: "\n    "))
            )
            if ((CURRENT == 2)); then
                _describe command subcommands
                return
            fi
            shift words
            ((CURRENT--))
            case $words[1] in
            \(cases.joined(separator: "\n"))
            esac

            """
    }

    static var fish: String {
        func offer(_ completion: Completion) -> String {
            switch completion {
            case .nothing: ""
            case .file: " -F"
            case .entity: " -a '(__syncd_names entities)'"
            case .feed: " -a '(__syncd_names feeds)'"
            case .choices(let choices): " -a '\(choices.joined(separator: " "))'"
            }
        }
        let lines = Command.all.flatMap { command in
            let start = "complete -c syncd -n '__syncd_is \(command.name)'"
            let options = command.allOptions.map { option in
                let value = option.value == nil ? "" : (option.completion == .file ? " -r" : " -x")
                return start + (option.letter.map { " -s \($0)" } ?? "") + " -l \(option.name)" + value
                    + offer(option.completion) + " -d \(quoted(option.help))"
            }
            let operands = command.operands.filter { $0.completion != .nothing }.map { start + offer($0.completion) }
            return ["complete -c syncd -n __fish_use_subcommand -a \(command.name) -d \(quoted(command.summary))"]
                + options + operands
        }
        return """
            # fish completion for syncd
            function __syncd_is
                set -l words (commandline -opc)
                test "$words[2]" = $argv[1]
            end

            function __syncd_names
                set -l words (commandline -opc)
                set -l at (contains -i -- --config $words; or contains -i -- -c $words)
                set -l config
                test -n "$at"; and set config --config $words[(math $at + 1)]
                syncd _generate $argv[1] $config 2>/dev/null
            end

            complete -c syncd -f
            complete -c syncd -n __fish_use_subcommand -l help -d 'List the commands'
            complete -c syncd -n __fish_use_subcommand -l version -d 'Show the version'
            \(lines.joined(separator: "\n"))

            """
    }

    private static func quoted(_ text: String) -> String {
        "'" + text.map { $0 == "'" ? #"'\''"# : "\($0)" }.joined() + "'"
    }
}
