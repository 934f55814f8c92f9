; Installs for one user. /S installs silently, and /D=FOLDER, which must come last, says where.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode" ; which NSIS for Windows lacks
    Target amd64-unicode
!endif
Unicode true
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
SetCompressorDictSize 32

!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh

!define REGISTRATION "Software\Microsoft\Windows\CurrentVersion\Uninstall\rsrn-lab"
!define FILE_TYPE "Software\Classes\RSRNLab.Run"
!define UNINSTALLER "Uninstall RSRN Lab.exe"
; pythonw.exe has no console, and nor have the sessions and workers that it starts.
!define PYTHON "$INSTDIR\runtime\pythonw.exe"
!define ICON "$INSTDIR\runtime\rsrn-lab.ico"

Name "RSRN Lab {{ version }}"
OutFile "{{ out }}"
InstallDir "$LOCALAPPDATA\Programs\RSRN Lab"
InstallDirRegKey HKCU "${REGISTRATION}" InstallLocation
BrandingText "Free software under the GNU GPL"

!define MUI_ICON "program\runtime\rsrn-lab.ico"
!define MUI_UNICON "program\runtime\rsrn-lab.ico"
!define MUI_FINISHPAGE_RUN "$SMPROGRAMS\RSRN Lab.lnk"
!define MUI_FINISHPAGE_RUN_FUNCTION StartProgram
!define MUI_UNCONFIRMPAGE_TEXT_TOP "RSRN Lab will be removed. Your studies and other files will stay."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse message
    MessageBox MB_ICONSTOP "${message}" /SD IDOK
    SetErrorLevel 2
    Abort "${message}"
!macroend

; Windows will not let a library that is in use be opened for writing.
!macro RefuseIfRunning folder
    StrCpy $1 "${folder}\runtime\python{{ python | replace(".", "") }}.dll"
    ${If} ${FileExists} $1
        ClearErrors
        FileOpen $1 $1 a
        ${If} ${Errors}
            !insertmacro Refuse "RSRN Lab is running, perhaps with a participant. Close it, and try again."
        ${EndIf}
        FileClose $1
    ${EndIf}
!macroend

!macro RemoveInstallationIn folder
    ${If} ${FileExists} "${folder}\${UNINSTALLER}"
        !insertmacro RefuseIfRunning "${folder}"
        DetailPrint "Removing the earlier version"
        ; With _?= the uninstaller runs where it is, so it can be waited for but cannot delete itself.
        ExecWait '"${folder}\${UNINSTALLER}" /S _?=${folder}'
        Delete "${folder}\${UNINSTALLER}"
        RMDir "${folder}"
    ${EndIf}
!macroend

!macro ChangePathAndTellWindows action
    ExecWait '"${PYTHON}" "$INSTDIR\runtime\windows-path.py" ${action}'
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; file types have changed
!macroend

Function StartProgram
    ExecShell open "$SMPROGRAMS\RSRN Lab.lnk"
FunctionEnd

Section
    ReadRegStr $0 HKCU "${REGISTRATION}" InstallLocation
    ${If} $0 != ""
        !insertmacro RemoveInstallationIn $0
    ${EndIf}
    !insertmacro RemoveInstallationIn $INSTDIR

    ClearErrors
    SetOutPath $INSTDIR
    WriteUninstaller "$INSTDIR\${UNINSTALLER}"
    File /r "program\*"
    ${If} ${Errors}
        !insertmacro Refuse "RSRN Lab was not installed. Is the disk full, or the folder protected?"
    ${EndIf}

    SetOutPath $DOCUMENTS ; where the shortcut starts, and so where work is first offered a place
    CreateShortcut "$SMPROGRAMS\RSRN Lab.lnk" "${PYTHON}" "-m simulator.window" "${ICON}"
    WriteRegStr HKCU "Software\Classes\.rsrn" "" "RSRNLab.Run"
    WriteRegStr HKCU "${FILE_TYPE}" "" "RSRN Lab run"
    WriteRegStr HKCU "${FILE_TYPE}\DefaultIcon" "" "${ICON}"
    WriteRegStr HKCU "${FILE_TYPE}\shell\open" FriendlyAppName "RSRN Lab"
    WriteRegStr HKCU "${FILE_TYPE}\shell\open\command" "" '"${PYTHON}" -m simulator.window "%1"'

    WriteRegStr HKCU "${REGISTRATION}" DisplayName "RSRN Lab"
    WriteRegStr HKCU "${REGISTRATION}" DisplayVersion "{{ version }}"
    WriteRegStr HKCU "${REGISTRATION}" DisplayIcon "${ICON}"
    WriteRegStr HKCU "${REGISTRATION}" Publisher "The RSRN Lab developers"
    WriteRegStr HKCU "${REGISTRATION}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${REGISTRATION}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKCU "${REGISTRATION}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${REGISTRATION}" EstimatedSize {{ kilobytes }}
    WriteRegDWORD HKCU "${REGISTRATION}" NoModify 1
    WriteRegDWORD HKCU "${REGISTRATION}" NoRepair 1
    !insertmacro ChangePathAndTellWindows add
SectionEnd

; Removes the files that were installed, and no others. A folder goes only if that leaves it empty.
Section Uninstall
    !insertmacro RefuseIfRunning $INSTDIR
    Delete "$SMPROGRAMS\RSRN Lab.lnk"
    DeleteRegKey HKCU "Software\Classes\.rsrn"
    DeleteRegKey HKCU "${FILE_TYPE}"
    DeleteRegKey HKCU "${REGISTRATION}"
    !insertmacro ChangePathAndTellWindows remove

    SetOutPath $TEMP
    {% for file in files %}
    Delete "$INSTDIR\{{ file | replace("/", "\\") | replace("$", "$$") }}"
    {% endfor %}
    {% for folder in folders %}
    RMDir "$INSTDIR\{{ folder | replace("/", "\\") | replace("$", "$$") }}"
    {% endfor %}
    Delete "$INSTDIR\${UNINSTALLER}"
    RMDir $INSTDIR
SectionEnd
