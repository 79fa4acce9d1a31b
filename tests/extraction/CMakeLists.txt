skerry_script_test(extraction.command command.py)
skerry_script_test(extraction.public public.py)
