skerry_script_test(files run.py)
