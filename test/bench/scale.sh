# shellcheck shell=bash
# Ten times the usual size.
code_object a.hsaco gfx90a
python3 "$INPUTS/extreme.py" many-fatbins many-members cubin-kernels sparse large-bundle
offkit unpack many-fatbins -o parts

for file in many-fatbins many-members cubin-kernels; do
    case $file in
    many-fatbins) what='100,000 images' ;;
    many-members) what='10,000 members' ;;
    *) what='100,000 kernels' ;;
    esac
    for command in 'inspect --kernels' check 'size --by kernel' 'pack -o result' 'wrap -o result' \
        'prune --gpu sm_80 -o result'; do
        row "${command%% *}, $what" "offkit $command $file"
    done
done
row 'unpack, 100,000 images' 'offkit unpack many-fatbins -o result'
row 'pack --manifest, 100,000 images' 'offkit pack --manifest parts/manifest.json -o result'
row 'inspect, a 5 GiB file' 'offkit inspect sparse'
row 'extract, last of a 5 GiB compressed bundle' 'offkit extract large-bundle --gpu gfx90a -o result'
