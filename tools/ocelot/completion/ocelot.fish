# Completion of `ocelot` for fish.
function __ocelot_complete
    set -l current (commandline -ct)
    set -l words (commandline -opc) "$current"
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l answer ($program --complete $words[2..] 2>/dev/null)
    switch "$answer[1]"
        case words
            string join \n -- $answer[2..]
        case files
            __fish_complete_path "$current"
        case folders
            __fish_complete_directories "$current"
        case 'program *'
            set -l first (math (string split ' ' $answer[1])[2] + 1)
            set -e words[-1]
            complete -C (string join ' ' -- (string escape -- $words[$first..]) "$current")
    end
end
complete -c ocelot -f -a '(__ocelot_complete)'
