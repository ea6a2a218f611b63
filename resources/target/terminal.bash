# Start-up file for "Open a terminal here". The user's own comes first, since it may change PATH.
[ -f ~/.bashrc ] && . ~/.bashrc

unset PYTHONHOME VIRTUAL_ENV
export PATH="$PADDLEMATE_PREFIX/bin:$PATH"
if [ -f "$PADDLEMATE_PREFIX/pyvenv.cfg" ]; then
    export VIRTUAL_ENV="$PADDLEMATE_PREFIX"
elif [ -d "$PADDLEMATE_PREFIX/conda-meta" ]; then
    export CONDA_PREFIX="$PADDLEMATE_PREFIX"
fi
hash -r
# Single quotes: the name is looked up at each prompt, and never read as shell code.
PS1='(${PADDLEMATE_PREFIX##*/}) \w\$ '
