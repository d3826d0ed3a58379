# bash reads this as BASH_ENV. A login shell has just set PATH anew, which would lead back to the person's git.
if shopt -q login_shell; then PATH=${BASH_SOURCE[0]%/*}:$PATH; fi
