import sys

if __name__ == "__main__":
    try:
        from verify.cli import main
    except Exception as error:
        # Python would exit 1, which here means that a claim is refuted.
        print(f"error: {error!r}. Does a file in this folder hide a module that verify needs?", file=sys.stderr)
        sys.exit(2)
    main(prog_name="verify")
