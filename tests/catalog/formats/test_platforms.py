"""The platforms that `PlatformReader` reads. The headers are the vendors', and the goods are made up."""

import csv
import io
import random

import pytest

from floorwalker.catalog import ReadOptions, read_catalog
from floorwalker.errors import CatalogError

BIGCOMMERCE = """\
Item,ID,Name,SKU,Options,Inventory Tracking,Current Stock,Price,Cost Price,Retail Price,Sale Price,Categories,\
Product URL,Is Visible,Internal Image URL (Export),Image is Thumbnail
Product,1,Smock,S,,variant,0,40.00,7.77,0.00,30.00,4;9,/smock/,TRUE,,
Variant,11,,S1,Type=Rectangle|Name=Size|Value=SType=Swatch|Name=Color|Value=Teal[#008080],,3,,,,,,,,,
Variant,12,,S2,Type=Rectangle|Name=Size|Value=LType=Swatch|Name=Color|Value=Teal[#008080],,0,44.00,,,,,,,,
Image,5,,,,,,,,,,,,,https://cdn.example/back.jpg,FALSE
Image,6,,,,,,,,,,,,,https://cdn.example/front.jpg,TRUE
Product,2,Ladle,L,,none,0,8.00,7.77,9.00,0.00,,,TRUE,,
Product,3,Mitt,M,,product,5,6.00,,0.00,0.00,,,TRUE,,
Variant,13,,M1,Type=Radio|Name=Hand|Value=Left,,0,,,,,,,,,
Product,4,Secret,X,,none,0,1.00,,,,,,FALSE,,
"""
BIGCOMMERCE_LEGACY = """\
Item Type,Product ID,Product Name,Product Code/SKU,Brand Name,Price,Sale Price,Allow Purchases?,Product Visible?,\
Track Inventory,Current Stock Level,Category,Stop Processing Rules
Product,1,Tent,T,Campo,100.00,80.00,Y,Y,by option,0,Sale;Camping/Tents\\/Tarps,
  SKU,7,"[S]Size=Small,[CS]Color=Red:#f00",T1,,,,,,,2,,
  SKU,8,"[S]Size=Medium,[CS]Color=Red:#f00",T2,,,,,,,0,,
  SKU,9,"[S]Size=Large,[CS]Color=Red:#f00",T3,,,,,,,2,,
  SKU,10,"[S]Size=Large,[CS]Color=Blue:#00f",T4,,,,,,,2,,
  Rule,1,,T3,,[FIXED]150,,Y,Y,,,,Y
  Rule,2,"[S]Size=Medium,[S]Size=Large",,,[ADD]10%,,Y,Y,,,,N
  Rule,3,[CS]Color=Blue,,,[REMOVE]3,,N,Y,,,,N
  Rule,4,[S]Size=Small,,,[ADD]99,,Y,N,,,,N
Product,2,Peg,P,,2.00,0.00,N,Y,none,0,,
Product,3,Secret,X,,2.00,0.00,Y,N,none,0,,
"""
BIGCOMMERCE_DEFAULT = """\
Product ID,Code,Name,Sale Price,Calculated Price,Allow Purchases,Product Visible,Product Inventoried,Stock Level
1,A,Stove,0.00,45.00,Y,Y,Y,0
2,B,Flask,0.00,12.00,Y,Y,N,0
3,C,Secret,0.00,12.00,Y,N,N,0
"""
EBAY = """\
Item number,Title,Variation details,Custom label (SKU),Available quantity,Format,Currency,Start price,\
Auction Buy It Now price,Reserve price,Current price,End date,eBay category 1 name,Condition
101,Beret,Size=S;L|Color=Red,,1,FIXED_PRICE,GBP,10.0,,,10.0,Jul-29-20 16:00:01 PDT,Hats,Used
101,Beret,Size=S|Color=Red,B1,1,FIXED_PRICE,GBP,10.0,,,,,Hats,Used
101,Beret,Size=L|Color=Red,B2,0,FIXED_PRICE,GBP,12.0,,,,,Hats,Used
102,Atlas,,,1,AUCTION,GBP,0.99,,7.77,3.5,,Books,Used
103,Globe,,,1,AUCTION,GBP,0.99,40.0,,3.5,,Maps,Used
104,Lamp,,,2,FIXED_PRICE,GBP,20.0,,,18.0,,Lamps,New
"""
EBAY_TEMPLATE = """\
#INFO,Version=1.0.0,Template= eBay-active-revise-price-quantity-download_US,,,,,,,
Action,Category name,Item number,Title,Currency,Start price,Available quantity,Relationship,Relationship details,\
Custom label (SKU)
Revise,Clogs (123),201,Clog,USD,,,,Size=8;9,
,,,,,30.0,1,Variation,Size=8,C8
,,,,,35.0,0,Variation,Size=9,C9
Revise,Clogs (123),202,Sabot,USD,,,,Size=8,
,,,,,30.0,1,Variation,Size=8,S8
"""
ETSY = """\
TITLE,DESCRIPTION,PRICE,CURRENCY_CODE,QUANTITY,TAGS,MATERIALS,IMAGE1,VARIATION 1 TYPE,VARIATION 1 NAME,\
VARIATION 1 VALUES,SKU
Shawl,Soft.,50,EUR,4,"gift,hand_dyed","Merino_wool,Silk",https://cdn.example/a.jpg,Color,Shade,"Moss,Plum","A,B"
Vase,Tall.,20,EUR,1,,,,,,,V
"""
ETSY_FRENCH = """\
TITRE,DESCRIPTION,PRIX,CODE_DEVISE,QUANTITÉ,TAGS,MATÉRIAUX,IMAGE 1,TYPE VARIATION 1,NOM VARIATION 1,\
VALEURS VARIATION 1,RÉFÉRENCE
Panier,Rond.,20.5,EUR,4,,Osier,,Propriété personnalisée,Diam&egrave;tre,"30 cm,40 cm",
Tapis,Long.,60,EUR,0,,,,,,,
"""
ETSY_GERMAN = """\
TITEL,BESCHREIBUNG,PREIS,WÄHRUNGSCODE,STÜCKZAHL,BILD1,VARIATIONSTYP 1,VARIATIONSNAME 1,VARIATIONSWERT 1
Becher,Rund.,"12,50",EUR,2,,Form,Form,"Hoch,Flach"
"""
MAGENTO = """\
sku,store_view_code,attribute_set_code,product_type,categories,name,product_online,visibility,price,special_price,\
special_price_to_date,url_key,additional_attributes,qty,allow_backorders,is_in_stock,manage_stock,\
use_config_manage_stock,configurable_variations,associated_skus,bundle_price_type
P-S,,Default,simple,,Parka-S,1,Not Visible Individually,100.000000,75,,,,2.0000,0,1,1,1,,,
P-M,,Default,simple,,Parka-M,2,Not Visible Individually,100.000000,,,,,2.0000,0,1,1,1,,,
P-L,,Default,simple,,Parka-L,1,Not Visible Individually,110.000000,75,6/14/19,,,0.0000,0,1,1,1,,,
P,,Default,configurable,"Default Category/Sale,Default Category/Men/Coats",Parka,1,"Catalog, Search",1,,,parka,\
"cost=7.77,material=Wool|Down,manufacturer=Fjell,rack=B4",0,0,1,1,1,"sku=P-S,size=S|sku=P-M,size=M|sku=P-L,size=L",,
P,de,Default,configurable,,Anorak,,,,,,,,,,,,,,,
K,,Default,simple,,Kettle,1,Catalog,30,,,,,0,1,1,1,1,,,
K,default,Default,simple,,,,,28,,,,,,,,,,,,
E,,Default,virtual,,Course,1,Search,15,,,,,0,0,0,0,0,,,
G,,Default,grouped,,Kit,1,"Catalog, Search",,,,,,0,0,1,1,1,,"K=1.0000,P-S=1.0000",
B,,Default,bundle,,Hamper,1,"Catalog, Search",14,,,,,0,0,1,1,1,,,dynamic
F,,Default,bundle,,Crate,1,"Catalog, Search",50,80,,,,0,0,1,1,1,,,fixed
X,,Default,simple,,Secret,2,"Catalog, Search",5,,,,,3,0,1,1,1,,,
"""
MAGENTO_1 = """\
sku,_store,_attribute_set,_type,_category,name,status,visibility,price,qty,is_in_stock
A,,Default,simple,Tools,Awl,1,4,6.0000,0.0000,0
,,,,Sale,,,,,,
B,,Default,simple,,Secret,1,1,6.0000,1.0000,1
"""
PRESTASHOP = """\
Product ID;Active (0/1);Name *;Categories (x,y,z...);Price tax excluded;Wholesale price;On sale (0/1);Discount amount;\
Discount percent;Discount from (yyyy-mm-dd);Discount to (yyyy-mm-dd);Quantity;Visibility;\
Available for order (0 = No, 1 = Yes);Show price (0 = No, 1 = Yes);Feature(Name:Value:Position);Out of stock action
1;1;Rake;Home,Garden;20;7.77;0;;25;0000-00-00;0000-00-00;3;both;1;1;Material:Ash:1:0,Unit cost:7.77:2;2
2;1;Hoe;;20;;1;5;;2013-06-01;2018-12-31;0;search;1;1;;1
3;1;Spade;;20;;0;5;;;;9;;0;1;;2
4;1;Mower;;900;;0;;;;;9;;1;0;;2
5;1;Secret;;20;;0;;;;;9;none;1;1;;2
6;0;Secret;;20;;0;;;;;9;both;1;1;;2
"""
PRESTASHOP_LIST = """\
Product ID;Image;Name;Reference;Category;Price (tax excl.);Price (tax incl.);Quantity;Status;Position
1;https://cdn.example/1.jpg;Mug;M;Kitchen;10.000000;12;0;1;
2;;Secret;S;Kitchen;10.000000;12;5;0;
"""
SQUARE = """\
Token,Item Name,Variation Name,Description,Categories,Square Online Item Visibility,Price,Online Sale Price,Archived,\
Option Name 1,Option Value 1,Default Unit Cost,Enabled Shop,Current Quantity Shop,Price Shop,Enabled Stall,\
Current Quantity Stall,Price Stall
T1,Tee,Small,Soft.,Wear > Tops (ABCDEFGHIJKLMNOPQRSTUVWX),visible,20.00,15.00,N,Size,Small,7.77,Y,-1,,Y,1,
T2,Tee,Large,,,visible,20.00,,N,Size,Large,,Y,0,22.00,N,4,
T3,Repair,Regular,,,visible,variable,,N,,,,Y,,,Y,,
T4,Secret,Regular,,,hidden,5.00,,N,,,,Y,1,,Y,1,
T5,Unsold,Regular,,,unavailable,5.00,,N,,,,Y,1,,Y,1,
T6,Retired,Regular,,,visible,5.00,,Y,,,,Y,1,,Y,1,
T7,Nowhere,Regular,,,visible,5.00,,N,,,,N,1,,N,1,
"""
SQUARESPACE = """\
Product ID [Non Editable],Variant ID [Non Editable],Product Page,Product URL,Title,SKU,Option Name 1,Option Value 1,\
Price,Sale Price,On Sale,Stock,Categories,Visible,Hosted Image URLs
a,v1,shop,balm,Balm,B1,Scent,Fig,12.00,9.00,Yes,Unlimited,"/gifts, /skin-care/balms",Yes,\
https://cdn.example/1 https://cdn.example/2
,v2,,,,B2,Scent,Rose,14.00,9.00,No,0,,,
b,v3,shop,secret,Secret,X1,Scent,Fig,5.00,0.00,No,1,,No,
,v4,,,,X2,Scent,Rose,5.00,0.00,No,1,,,
"""
VENDURE = """\
name:en,name:de,slug,facets,optionGroups,optionValues,sku,price,stockOnHand,trackInventory
Rug,Teppich,rug,category:Home|brand:Loom|margin:high|material:Jute,size:rug-size|color,S|Red,R1,40.00,0,false
,,,,,L|Red,R2,60.00,0,true
Mat,Matte,mat,,,,M,9.00,2,
"""
WIX = """\
handleId,fieldType,name,productImageUrl,collection,sku,price,surcharge,visible,discountMode,discountValue,inventory,\
cost,productOptionName1,productOptionType1,productOptionDescription1
a,Product,Cape,ab~mv2.jpg;cd~mv2.jpg,Coats,,50.0,,true,PERCENT,10.0,0,7.77,Color,COLOR,\
"black:Black;rgb(0, 0, 9):Blue;#f00:Red"
a,Variant,,,,C,,-10.0,true,,,2,,,,black:Black
a,Variant,,,,C,,10.0,true,,,0,,,,"rgb(0, 0, 9):Blue"
a,Variant,,,,C,,,false,,,5,,,,#f00:Red
b,Product,Print,,,P,20.0,,true,AMOUNT,2.5,InStock,,Ratio,DROP_DOWN,3:2;4:3
c,Product,Secret,,,,5.0,,false,PERCENT,0.0,InStock,,,,
"""
WIX_NEW = """\
handle,fieldType,name,visible,media,price,strikethroughPrice,cost,inventory,preOrderEnabled,productOptionName1,\
productOptionType1,productOptionChoices1
a,PRODUCT,Bag,TRUE,,,,,,,Color,SWATCH_CHOICES,#fff:white;#000:black;#f00:red
a,VARIANT,,TRUE,,20,25,7.77,IN_STOCK,,Color,SWATCH_CHOICES,white
a,VARIANT,,TRUE,,22,,,OUT_OF_STOCK,,Color,SWATCH_CHOICES,black
a,VARIANT,,FALSE,,22,,,3,,Color,SWATCH_CHOICES,red
a,MEDIA,,,ab~mv2.jpg,,,,,,,,
b,PRODUCT,Belt,TRUE,,9,,,0,TRUE,,,
"""
CASES = {
    "BigCommerce": (
        BIGCOMMERCE,
        {"Smock": ["S/Teal 30 was 40", "L/Teal 44 sold out"], "Ladle": ["8 was 9"], "Mitt": ["Left 6"]},
    ),
    "BigCommerce legacy": (
        BIGCOMMERCE_LEGACY,
        {
            "Tent": ["S/Red 80 was 100", "M/Red 88 was 110 sold out", "L/Red 150", "L/Blue 85 was 107 sold out"],
            "Peg": ["2 sold out"],
        },
    ),
    "BigCommerce default": (BIGCOMMERCE_DEFAULT, {"Stove": ["45 sold out"], "Flask": ["12"]}),
    "eBay": (EBAY, {"Beret": ["S/Red 10", "L/Red 12 sold out"], "Atlas": ["none"], "Globe": ["40"], "Lamp": ["18"]}),
    "eBay template": (EBAY_TEMPLATE, {"Clog": ["8 30", "9 35 sold out"], "Sabot": ["8 30"]}),
    "Etsy": (ETSY, {"Shawl": ["Moss 50 unknown", "Plum 50 unknown"], "Vase": ["20"]}),
    "Etsy French": (ETSY_FRENCH, {"Panier": ["30 cm 20.5 unknown", "40 cm 20.5 unknown"], "Tapis": ["60 sold out"]}),
    "Etsy German": (ETSY_GERMAN, {"Becher": ["Hoch 12.5 unknown", "Flach 12.5 unknown"]}),
    "Magento": (
        MAGENTO,
        {
            "Parka": ["S 75 was 100", "L 110 sold out"],
            "Kettle": ["28"],
            "Course": ["15"],
            "Kit": ["28"],
            "Hamper": ["none"],
            "Crate": ["40 was 50"],
        },
    ),
    "Magento 1": (MAGENTO_1, {"Awl": ["6 sold out"]}),
    "PrestaShop": (
        PRESTASHOP,
        {"Rake": ["15 was 20"], "Hoe": ["20"], "Spade": ["15 was 20 sold out"], "Mower": ["none"]},
    ),
    "PrestaShop list": (PRESTASHOP_LIST, {"Mug": ["12 sold out"]}),
    "Square": (SQUARE, {"Tee": ["S 15 was 20", "L 22 sold out"], "Repair": ["none unknown"]}),
    "Squarespace": (SQUARESPACE, {"Balm": ["Fig 9 was 12", "Rose 14 sold out"]}),
    "Vendure": (VENDURE, {"Rug": ["S/Red 40", "L/Red 60 sold out"], "Mat": ["9"]}),
    "Wix": (
        WIX,
        {"Cape": ["Black 36 was 40", "Blue 54 was 60 sold out"], "Print": ["3:2 17.5 was 20", "4:3 17.5 was 20"]},
    ),
    "Wix new": (WIX_NEW, {"Bag": ["White 20 was 25", "Black 22 sold out"], "Belt": ["9"]}),
}


def parse_rows(export):
    return list(csv.reader(io.StringIO(export), delimiter=";" if ";" in export.partition("\n")[0] else ","))


def format_rows(rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("name", CASES)
def test_prices_stock_and_visibility(files, read_offers, name):
    export, expected = CASES[name]
    catalog = files.read_catalog(export)
    assert read_offers(export) == expected
    assert catalog.report.format == f"{name.split()[0]} CSV"
    assert "7.77" not in repr(catalog.products)


@pytest.mark.parametrize("name", CASES)
def test_column_order_does_not_change_offers(read_offers, name):
    export, expected = CASES[name]
    rows = parse_rows(export)
    order = random.Random(1).sample(range(len(rows[0])), len(rows[0]))
    assert read_offers(format_rows([row[index] for index in order] for row in rows)) == expected


@pytest.mark.parametrize("name", CASES)
def test_corrupt_cells_give_products_or_a_catalog_error(files, name):
    generator = random.Random(2)
    junk = [
        "",
        "0",
        "-1",
        "1e999",
        "|",
        "=",
        ":",
        ";",
        ",",
        "%",
        "[ADD]",
        "[S]=",
        "sku=",
        "Name=|Value=",
        "/",
        "'",
        "é",
    ]
    for _ in range(25):
        rows = parse_rows(CASES[name][0])
        for _ in range(4):
            row = generator.choice(rows[1:])
            row[generator.randrange(len(row))] = generator.choice(junk)
        try:
            products = files.read_catalog(format_rows(rows)).products
        except CatalogError:
            continue
        assert len({product.id for product in products}) == len(products)
        assert all(product.title and product.variants for product in products)
        assert all(v.price is None or v.price > 0 for product in products for v in product.variants)


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (
            BIGCOMMERCE,
            {"url": "https://shop.example/smock/", "image": "https://cdn.example/front.jpg", "categories": []},
        ),
        (BIGCOMMERCE_LEGACY, {"brand": "Campo", "categories": ["Camping", "Tents/Tarps"]}),
        (EBAY, {"url": "https://www.ebay.com/itm/101", "currency": "GBP", "attributes": {"Condition": "Used"}}),
        (ETSY, {"id": "shawl", "currency": "EUR", "attributes": {"Material": "Merino wool, Silk"}}),
        (
            MAGENTO,
            {
                "id": "P",
                "url": "https://shop.example/parka.html",
                "brand": "Fjell",
                "categories": ["Men", "Coats"],
                "attributes": {"Material": "Wool, Down", "Gender": "Men"},
            },
        ),
        (PRESTASHOP, {"categories": ["Garden"], "attributes": {"Material": "Ash"}}),
        (SQUARE, {"categories": ["Wear", "Tops"], "description": ["Soft."]}),
        (
            SQUARESPACE,
            {
                "url": "https://shop.example/shop/p/balm",
                "image": "https://cdn.example/1",
                "categories": ["Skin Care", "Balms"],
            },
        ),
        (VENDURE, {"brand": "Loom", "categories": ["Home"], "attributes": {"Material": "Jute"}}),
        (WIX, {"image": "https://static.wixstatic.com/media/ab~mv2.jpg", "categories": ["Coats"]}),
        (WIX_NEW, {"image": "https://static.wixstatic.com/media/ab~mv2.jpg"}),
    ],
    ids=lambda value: "" if isinstance(value, dict) else value[:12],
)
def test_product_fields(files, export, expected):
    product = files.read_catalog(export, shop_url="shop.example").products[0]
    assert {field: getattr(product, field) for field in expected} == expected


def test_variants_keep_their_checkout_ids(files):
    for export, expected in ((BIGCOMMERCE, ["11", "12"]), (SQUARE, ["T1", "T2"]), (SQUARESPACE, ["v1", "v2"])):
        assert [variant.id for variant in files.read_catalog(export).products[0].variants] == expected


def test_square_items_with_one_name_stay_separate(files):
    products = files.read_products("Token,Item Name,Variation Name,Price\nA,Soup,Regular,4\nB,Soup,Regular,6\n")
    assert {id_: [v.price for v in product.variants] for id_, product in products.items()} == {
        "soup": [4],
        "soup~2": [6],
    }


def test_unknown_status_hides_a_product_until_the_status_is_ignored(files, read_offers):
    export = WIX_NEW.replace("Belt,TRUE", "Belt,scheduled")
    assert files.read_catalog(export).report.left_out[-1].reason.startswith('"visible" is "scheduled"')
    assert "Belt" in read_offers(export, columns={"published": ""})


def test_two_titles_with_one_id_are_refused(files):
    assert "row 6" in files.read_error(WIX.replace("b,Product", "a,Product"))


def test_configurable_product_without_its_children_has_unknown_stock(read_offers):
    export = "sku,attribute_set_code,product_type,name,price,is_in_stock,configurable_variations\n"
    export += 'P,Default,configurable,Parka,90,1,"sku=P-S,size=S"\n'
    assert read_offers(export) == {"Parka": ["S 90 unknown"]}


def test_too_many_option_combinations_are_refused(files):
    assert "2,048 combinations" in files.read_error(ETSY.replace("Moss,Plum", ",".join(map(str, range(3000)))))


@pytest.mark.parametrize("surcharge", ["−10", "(10.00)", "10-", "'-10"])
def test_negative_surcharge_notations(read_offers, surcharge):
    assert read_offers(WIX.replace("-10.0", surcharge)) == CASES["Wix"][1]


def test_total_row_is_not_a_product(read_offers):
    assert read_offers(ETSY + "Total,,70,,5,,,,,,,\n") == CASES["Etsy"][1]


def test_unknown_row_type_is_refused(read_offers):
    with pytest.raises(CatalogError, match=r'row 7: the row type "produkt"'):
        read_offers(BIGCOMMERCE.replace("Product,2", "Produkt,2"))


def test_mapped_column_fills_a_field_that_the_platform_lacks(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(SQUARESPACE)
    assert read_catalog(path, ReadOptions(columns={"brand": "SKU"})).products[0].brand == "B1"
