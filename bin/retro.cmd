@echo off
rem Runs retro from this checkout on Windows, building its environment on first use.
setlocal
if defined RETRO_PYTHON (set python="%RETRO_PYTHON%") else (where /q py && (set "python=py -3") || (set "python=python"))
%python% -I "%~dp0launcher\launch.py" run %*
if %errorlevel% equ 9009 echo retro: needs Python 3.11 or later, and found none on PATH. 1>&2
exit /b %errorlevel%
