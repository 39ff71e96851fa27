"""What pet names are made of. Two words give about as many names as the real provider's do."""

# ruff: noqa: SIM905

ADVERBS = """
amply aptly boldly bravely briefly brightly briskly broadly busily calmly carefully cheerily cleanly clearly
cleverly closely coolly crisply curiously daily dearly deeply deftly directly duly eagerly early easily
equally evenly exactly fairly faithfully finely firmly fondly frankly freely freshly fully gaily gently
gladly gracefully grandly greatly handily happily hardly heartily highly honestly hugely humbly ideally
jointly justly keenly kindly largely lately lightly loudly lovingly loyally luckily mainly merrily mildly
modestly mostly namely naturally nearly neatly newly nicely nimbly nobly oddly openly partly patiently
perfectly plainly politely promptly properly proudly purely quickly quietly rapidly rarely readily really
richly rightly roundly safely serenely sharply shyly simply sincerely sleepily slowly smartly smoothly
snugly softly solidly soundly steadily stoutly strictly strongly subtly suddenly surely sweetly swiftly
tenderly tidily tightly totally truly usually utterly vastly vividly warmly wholly widely wildly wisely
wittily yearly
""".split()

ADJECTIVES = """
able active adept agile airy alert alpine amber amiable ample amused ancient apt arctic ardent artful astute
atomic august autumn avid awake aware azure balmy beaming benign big blithe blond blue bold bonny bouncy
brainy brave breezy brief bright brisk broad bronze brown bubbly buoyant burly busy calm candid canny
capable careful caring casual central certain charming cheery chief chipper choice civic civil classic clean
clear clever cloudy coastal comfy comic compact content cool copper coral cordial correct cosmic cosy
courtly crafty creamy crimson crisp crystal cuddly curious curly cute cyan dainty dandy dapper daring
dashing dear decent deep deft devoted dewy direct distant divine dotted downy dreamy driven dry dusky dusty
dynamic eager earnest earthy eastern easy elated elder electric elegant elfin emerald eminent endless epic
equal even exact excited exotic expert fabled fair faithful famous fancy fast fearless feisty fertile
festive fiery fine firm first fit fleet floral fluent fluffy flying focused foggy fond formal frank free
fresh friendly frisky frosty frugal full funky funny furry fuzzy gallant game generous genial gentle genuine
giant giddy gifted gilded glad gleaming global glossy glowing golden good graceful grand grassy grateful
great green grey groovy growing guided hale handy happy hardy hazel healthy hearty helpful heroic hidden hip
holy honest hopeful huge humane humble hushed icy ideal immense indigo inland inner intent iron ivory jade
jaunty jazzy jolly jovial joyful juicy junior just keen kind kingly knowing large lasting laughing lavish
lawful leading leafy lean learned legal lemon level light likely lilac limber linen lithe little lively
local lofty logical lovely loving loyal lucid lucky lunar lush lyric magic main major marble marine maroon
massive mature mauve mellow merry mighty mild mindful minty misty modern modest moral mossy moving musical
mutual mystic native natural naval neat new nice nifty nimble noble normal northern noted novel oaken ochre
olive open optimal orange orderly organic ornate outer pastel patient peaceful peachy pearly peppy perfect
perky petite pink placid plain playful pleasant plucky plump plush poetic poised polar polite popular portly
posh precise premier pretty prime prompt proper proud prudent punchy pure purple quaint quick quiet quirky
radiant rainy rapid rare ready real red refined regal relaxed renewed rested rich right ripe rising roaming
robust rocky rosy round roving royal ruby ruddy rugged rural russet rustic sable safe sage salty sandy sassy
satin savvy scarlet scenic seasoned secret secure select senior serene settled shady shaggy sharp shining
shiny shy silent silken silver simple sincere singing skilled sleek sleepy slender slim small smart smiling
smoky smooth snappy snowy snug soaring sober social soft solar solemn solid sonic sound southern sparkly
special speedy spicy spirited sporty spotted spry square stable stately steady steely stellar sterling still
stoic stormy stout striped strong sturdy stylish suave subtle summer sunlit sunny super superb supple
supreme sure sweet swift tactful tall tame tangy tawny teal tender thankful thrifty tidal tidy timely tiny
topaz top tough tranquil trim tropic true trusty tuneful twin unique united upbeat upright urban useful
valiant valid valued vast velvet verdant vernal vibrant violet vital vivid vocal wakeful warm wary wavy
wealthy welcome western whole wide wild willing wily windy winged winning winter wiry wise witty wooden
woolly worthy yellow young zany zealous zesty zippy
""".split()

ANIMALS = """
aardvark adder agouti albatross alligator alpaca anchovy anemone ant anteater antelope ape aphid armadillo
auk avocet axolotl baboon badger bandicoot barbel barnacle barracuda bass bat beagle bear beaver bee beetle
beluga bison bittern blackbird blenny bluebird bluejay boa boar bobcat bongo bonito bonobo bream buck budgie
buffalo bull bulldog bullfrog bumblebee bunny bunting burro bustard butterfly buzzard caiman calf camel
canary capybara caracal cardinal caribou carp cassowary cat catfish centipede chaffinch chameleon chamois
char cheetah chick chicken chimp chinchilla chipmunk chub cicada civet clam coati cobra cockatoo cockle cod
collie colt conch condor conger coot corgi cormorant cougar cow coyote coypu crab crake crane crayfish
cricket crocodile crow cub cuckoo curlew cuttlefish cygnet dace deer dingo dipper dodo doe dog dogfish
dolphin donkey dormouse dory dove dragon dragonfly drake duck duckling dugong dunlin eagle echidna eel egret
eider eland elephant elk emu ermine ewe falcon fawn fennec ferret finch firefly flamingo flounder foal fossa
fox frog fulmar gander gannet gar gazelle gecko gerbil gibbon giraffe glider gnat gnu goat goby godwit
goldfinch goldfish goose gopher gorilla goshawk gosling grayling grebe greyhound griffin grizzly grouper
grouse guanaco gudgeon gull guppy haddock hake halibut hamster hare harrier hawk hedgehog heifer hen heron
herring hippo hoopoe hornbill hornet horse hound humpback husky hyena hyrax ibex ibis iguana impala jackal
jackdaw jaguar jay jellyfish jerboa joey kakapo kangaroo katydid kea kestrel kingfisher kite kitten kiwi
koala koi krill kudu labrador lacewing ladybird lamb lamprey langur lapwing lark lemming lemur leopard
limpet ling linnet lion lizard llama loach lobster locust loon loris lynx lyrebird macaque macaw mackerel
magpie mako mallard mamba mammoth manatee mandrill manta mantis mare margay marlin marmoset marmot marten
martin mastiff mayfly meerkat merlin mink minnow mole mollusc mongoose monitor monkey moorhen moose moray
moth mouse mule mullet muskox muskrat mussel mustang myna narwhal nautilus newt nightjar numbat nuthatch
ocelot octopus okapi opossum orca oriole oryx osprey ostrich otter owl ox oyster panda pangolin panther
parakeet parrot partridge peacock peccary pelican penguin perch petrel pheasant phoenix pigeon piglet pika
pike pilchard pipit piranha plaice platypus plover polecat pollock pony poodle porcupine porpoise possum
prawn ptarmigan puffin pug puma puppy python quail quetzal quokka quoll rabbit raccoon rail ram raven ray
redstart redwing reindeer rhea rhino roach robin rook rooster rudd sailfish salamander salmon sandpiper
sardine sawfish scallop scorpion seahorse seal serval setter shad shark sheep shrew shrike shrimp siskin
skate skink skua skylark sloth smelt snail snake snapper snipe sole spaniel sparrow spider spoonbill sprat
springbok squid squirrel stag stallion starfish starling stingray stoat stork sturgeon sunbird sunfish
swallow swan swordfish tadpole tamarin tanager tapir tarpon tarsier tench termite tern terrapin terrier
tetra thrush tiger toad tortoise toucan trout tuatara tuna turbot turkey turtle unicorn urchin vervet vicuna
viper vireo vole vulture wagtail wallaby walrus warbler warthog wasp waxwing weasel weevil whale whelk
whippet whiting wigeon wolf wolverine wombat woodcock wrasse wren yak zander zebra zebu
""".split()
